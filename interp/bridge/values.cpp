// Facts about the type of a value to print. Rust does the printing, from these and from memory.
#include "frontend.h"

#include <llvm/Support/Regex.h>

using namespace clang;

namespace warplit {
namespace {

PrintingPolicy namingPolicy(const ASTContext &C) {
  PrintingPolicy Policy = C.getPrintingPolicy();
  Policy.SuppressUnwrittenScope = true;
  Policy.SuppressInlineNamespace =
      llvm::to_underlying(PrintingPolicy::SuppressInlineNamespaceMode::All);
  Policy.SplitTemplateClosers = true;
  return Policy;
}

// The type as cling names it: typedefs stay, unless they stand for a builtin type.
std::string typeName(QualType Type, const ASTContext &C, bool Located) {
  PrintingPolicy Policy = namingPolicy(C);
  Policy.AnonymousTagLocations = Located;
  if (auto *Deduced = dyn_cast<DeducedType>(Type); Deduced && Deduced->isDeduced())
    Type = C.getQualifiedType(Deduced->getDeducedType(), Type.getQualifiers());
  auto *Alias = dyn_cast<TypedefType>(Type);
  if (Type->isBuiltinType() || (Alias && isa<SubstTemplateTypeParmType>(Alias->desugar())))
    Type = Type.getCanonicalType();
  std::string Name = TypeName::getFullyQualifiedName(Type, C, Policy);
  static const llvm::Regex Keyword("^((const |volatile )*)(struct|class|union|enum) ");
  return utf8(C.getLangOpts().CPlusPlus ? Keyword.sub("\\1", Name) : Name);
}

std::string qualifiedName(const NamedDecl &Named) {
  std::string Name;
  llvm::raw_string_ostream Out(Name);
  Named.getNameForDiagnostic(Out, namingPolicy(Named.getASTContext()), /*Qualified=*/true);
  return utf8(Name);
}

class Facts {
public:
  Facts(WlFrontend &Frontend, SourceLocation Loc)
      : Frontend(Frontend), S(Frontend.sema()), C(S.Context), Loc(Loc) {}

  // The type's place in `Types`.
  size_t index(QualType Type) {
    Type = C.getUnqualifiedArrayType(Type.getNonReferenceType().getCanonicalType());
    auto [Known, New] = Indices.try_emplace(Type, Types.size());
    size_t Index = Known->second;
    if (New) {
      Types.push_back(nullptr);
      json::Object Described = describe(Type);
      bool Sized = !Type->isFunctionType() && !Type->isIncompleteType();
      Described["size"] = Sized ? C.getTypeSizeInChars(Type).getQuantity() : 0;
      Types[Index] = std::move(Described);
    }
    return Index;
  }

  json::Array Types;

private:
  json::Object describe(QualType Type) {
    if (!S.isCompleteType(Loc, Type))
      return json::Object{{"kind", "opaque"}};
    if (FunctionDecl *Printer = Type->getAsTagDecl() ? usersPrinter(Type) : nullptr)
      return json::Object{{"kind", "custom"}, {"function", symbol(Printer)}};
    if (const EnumDecl *Enum = Type->getAsEnumDecl())
      return describe(*Enum);
    if (const RecordDecl *Record = Type->getAsRecordDecl())
      return describe(*Record, Type);
    if (Type->isBooleanType())
      return json::Object{{"kind", "bool"}};
    if (Type->isAnyCharacterType())
      return json::Object{{"kind", "char"}, {"prefix", characterPrefix(Type)}};
    if (Type->isIntegerType())
      return json::Object{{"kind", "integer"}, {"signed", Type->isSignedIntegerType()}};
    if (Type->isRealFloatingType() && !Type->isFloat128Type() && !Type->isBFloat16Type())
      return json::Object{{"kind", "float"}};
    if (Type->isNullPtrType())
      return json::Object{{"kind", "null"}};
    if (Type->isFunctionPointerType() || Type->isMemberFunctionPointerType())
      return json::Object{{"kind", "function"}};
    if (Type->isPointerType()) {
      QualType Target = Type->getPointeeType().getUnqualifiedType();
      if (isText(Target))
        return json::Object{{"kind", "c_string"}, {"element", index(Target)}};
      return json::Object{{"kind", "pointer"}};
    }
    if (auto *Array = C.getAsConstantArrayType(Type))
      return elements(Array->getElementType(), Array->getZExtSize());
    if (auto *Vector = Type->getAs<VectorType>(); Vector && !Type->isExtVectorBoolType())
      return elements(Vector->getElementType(), Vector->getNumElements());
    if (auto *Complex = Type->getAs<ComplexType>())
      return elements(Complex->getElementType(), 2);
    return json::Object{{"kind", "opaque"}};
  }

  bool isText(QualType Type) {
    return Type->isAnyCharacterType() && Type != C.SignedCharTy && Type != C.UnsignedCharTy;
  }

  static StringRef characterPrefix(QualType Type) {
    return Type->isWideCharType() ? "L"
           : Type->isChar16Type() ? "u"
           : Type->isChar32Type() ? "U"
                                  : "";
  }

  json::Object elements(QualType Element, uint64_t Count) {
    return json::Object{{"kind", isText(Element.getUnqualifiedType()) ? "text" : "array"},
                        {"element", index(Element)},
                        {"count", Count}};
  }

  json::Object describe(const EnumDecl &Enum) {
    json::Array Constants;
    for (const EnumConstantDecl *Constant : Enum.enumerators()) {
      std::string Name = qualifiedName(*Constant);
      Constants.push_back(json::Object{
          {"name", Name},
          {"name_in_enum", Enum.getIdentifier() && S.getLangOpts().CPlusPlus
                               ? qualifiedName(Enum) + "::" + Constant->getNameAsString()
                               : Name},
          {"value", llvm::toString(Constant->getInitVal(), 10)}});
    }
    return json::Object{{"kind", "enum"},
                        {"integer", typeName(Enum.getIntegerType(), C, false)},
                        {"signed", Enum.getIntegerType()->isSignedIntegerType()},
                        {"constants", std::move(Constants)}};
  }

  json::Object describe(const RecordDecl &Record, QualType Type) {
    auto *Class = dyn_cast<CXXRecordDecl>(&Record);
    std::string Standard =
        StringRef(qualifiedName(Record)).starts_with("std::") ? Record.getName().str() : "";
    if (Class && !Class->isLambda())
      for (const std::string &Name : {"show_" + Standard, std::string("show_range")})
        if (FunctionDecl *Helper = instantiate(Name, Type))
          return viaHelper(Helper);
    json::Array Fields;
    if (!addFields(Record, 0, Fields))
      return json::Object{{"kind", "opaque"}};
    return json::Object{{"kind", Standard == "pair" ? "pair" : "struct"},
                        {"fields", std::move(Fields)}};
  }

  // False unless the record is plain: all of its data public, and no doubt which of it is in use.
  bool addFields(const RecordDecl &Record, uint64_t Start, json::Array &Fields) {
    auto *Class = dyn_cast<CXXRecordDecl>(&Record);
    if (Record.isUnion() || (Class && (Class->isLambda() || Class->getNumVBases())))
      return false;
    const ASTRecordLayout &Layout = C.getASTRecordLayout(&Record);
    if (Class)
      for (const CXXBaseSpecifier &Base : Class->bases()) {
        const CXXRecordDecl *Parent = Base.getType()->getAsCXXRecordDecl();
        if (!Parent->isEmpty() &&
            (Base.getAccessSpecifier() != AS_public ||
             !addFields(*Parent, Start + C.toBits(Layout.getBaseClassOffset(Parent)), Fields)))
          return false;
      }
    for (const FieldDecl *Field : Record.fields()) {
      if (Field->getAccess() == AS_private || Field->getAccess() == AS_protected)
        return false;
      if (!Field->isUnnamedBitField())
        Fields.push_back(
            json::Object{{"name", utf8(Field->getName())},
                         {"shape", index(Field->getType())},
                         {"reference", Field->getType()->isReferenceType()},
                         {"first_bit", Start + Layout.getFieldOffset(Field->getFieldIndex())},
                         {"bits", Field->isBitField() ? Field->getBitWidthValue() : 0}});
    }
    return true;
  }

  // A helper's return type lists the types of the parts that it hands back.
  json::Object viaHelper(FunctionDecl *Helper) {
    json::Array Parts;
    auto *List = cast<ClassTemplateSpecializationDecl>(
        Helper->getReturnType()->getPointeeType()->getAsCXXRecordDecl());
    for (const TemplateArgument &Part : List->getTemplateArgs()[0].pack_elements())
      Parts.push_back(index(Part.getAsType()));
    return json::Object{
        {"kind", "helper"}, {"function", symbol(Helper)}, {"parts", std::move(Parts)}};
  }

  DeclContextLookupResult findIn(StringRef Namespace, StringRef Name) {
    return cast<NamespaceDecl>(findGlobal(S, Namespace))->lookup(&C.Idents.get(Name));
  }

  FunctionDecl *instantiate(StringRef Name, QualType Type) {
    auto *Template = findIn("__warplit", Name).find_first<FunctionTemplateDecl>();
    Sema::SFINAETrap Quietly(S, /*WithAccessChecking=*/true);
    return Template ? S.InstantiateFunctionDeclaration(
                          Template, TemplateArgumentList::CreateCopy(C, {Type}), Loc)
                    : nullptr;
  }

  FunctionDecl *usersPrinter(QualType Type) {
    if (!S.getLangOpts().CPlusPlus)
      return nullptr;
    UnresolvedSet<8> Overloads;
    for (NamedDecl *Overload : findIn("cling", "printValue"))
      if (!Overload->getAsFunction() || !Overload->getAsFunction()->hasAttr<AnnotateAttr>())
        Overloads.addDecl(Overload);
    OpaqueValueExpr Argument(Loc, C.getPointerType(Type), VK_PRValue);
    OverloadCandidateSet Candidates(Loc, OverloadCandidateSet::CSK_Normal);
    Expr *Arguments[] = {&Argument};
    S.AddFunctionCandidates(Overloads, Arguments, Candidates);
    OverloadCandidateSet::iterator Best;
    if (Candidates.BestViableFunction(S, Loc, Best) != OR_Success)
      return nullptr;
    // The call is made with the value's own address, and expects a std::string back.
    FunctionDecl *Printer = Best->Function;
    QualType Takes = Printer->getParamDecl(0)->getType()->getPointeeType();
    const RecordDecl *Gives = Printer->getReturnType()->getAsRecordDecl();
    bool Fits = Printer->getNumParams() == 1 &&
                Printer->getParamDecl(0)->getType()->isPointerType() && startsWith(Type, Takes) &&
                Gives && Gives->getName() == "basic_string";
    return Fits ? Printer : nullptr;
  }

  bool startsWith(QualType Type, QualType Part) {
    if (C.hasSameUnqualifiedType(Type, Part))
      return true;
    const CXXRecordDecl *Class = Type->getAsCXXRecordDecl();
    return Class && llvm::any_of(Class->bases(), [&](const CXXBaseSpecifier &Base) {
             return !Base.isVirtual() && startsWith(Base.getType(), Part) &&
                    C.getASTRecordLayout(Class)
                        .getBaseClassOffset(Base.getType()->getAsCXXRecordDecl())
                        .isZero();
           });
  }

  std::string symbol(FunctionDecl *Function) {
    S.MarkFunctionReferenced(Loc, Function);
    if (!Frontend.isDevice())
      Frontend.Generator->GetAddrOfGlobal(Function, /*isForDefinition=*/false);
    return Frontend.Generator->GetMangledName(Function).str();
  }

  WlFrontend &Frontend;
  Sema &S;
  ASTContext &C;
  SourceLocation Loc;
  llvm::DenseMap<QualType, size_t> Indices;
};

json::Value sourceOfFunction(WlFrontend &Frontend, const Expr &Value) {
  auto *Name = dyn_cast<DeclRefExpr>(Value.IgnoreParenImpCasts());
  if (!Name || !isa<FunctionDecl>(Name->getDecl()))
    return nullptr;
  const SourceManager &Sources = Frontend.Compiler->getSourceManager();
  CharSourceRange Range = Sources.getExpansionRange(Name->getDecl()->getSourceRange());
  return json::Object{
      {"place", Frontend.Report.place(Range.getBegin())},
      {"text", utf8(Lexer::getSourceText(Range, Sources, Frontend.Compiler->getLangOpts()))}};
}

} // namespace

std::optional<json::Value> printLastValue(WlFrontend &Frontend, FunctionDecl &Function) {
  Sema &S = Frontend.sema();
  ASTContext &C = S.Context;
  auto *Body = cast<CompoundStmt>(Function.getBody());
  Expr *Value = Body->body_empty() ? nullptr : dyn_cast<Expr>(Body->body_back());
  if (!Value || Value->getType()->isVoidType())
    return std::nullopt;
  Sema::ContextRAII InFunction(S, &Function);
  auto *Cleanups = dyn_cast<ExprWithCleanups>(Value);
  Value = Cleanups ? Cleanups->getSubExpr() : Value;
  if (Value->getType()->isFunctionType())
    Value = S.DefaultFunctionArrayConversion(Value).get();
  QualType Type = Value->getType();
  bool Named = Value->isGLValue();
  std::string Name = typeName(Type, C, /*Located=*/!Named || Type->isEnumeralType());
  json::Object Result{{"type_name", Named && Type->isRecordType() ? Name + " &" : Name},
                      {"vector_name", Type->isVectorType()
                                          ? json::Value(Type.getCanonicalType().getAsString())
                                          : nullptr},
                      {"source", sourceOfFunction(Frontend, *Value)}};
  // A bit-field or a constant that is never defined has a value, but no address.
  if (Named && Type->isScalarType())
    Value = ImplicitCastExpr::Create(C, Type.getUnqualifiedType(), CK_LValueToRValue, Value,
                                     nullptr, VK_PRValue, {});
  if (Value->isPRValue())
    Value = new (C) MaterializeTemporaryExpr(Value->getType(), Value, true);
  Expr *Address = UnaryOperator::Create(C, Value, UO_AddrOf, C.getPointerType(Value->getType()),
                                        VK_PRValue, OK_Ordinary, {}, false, {});
  // Inside the full expression, so that its temporaries are alive while it is printed.
  Expr *Call = callPrelude(S, "__warplit_print", Address, Function.getLocation());
  *std::prev(Body->body_end()) = ExprWithCleanups::Create(
      C, Call, true,
      Cleanups ? Cleanups->getObjects() : ArrayRef<ExprWithCleanups::CleanupObject>());
  Facts Described(Frontend, Function.getLocation());
  Described.index(Type);
  Result["shapes"] = std::move(Described.Types);
  return Result;
}

} // namespace warplit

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
  return C.getLangOpts().CPlusPlus ? Keyword.sub("\\1", Name) : Name;
}

std::string qualifiedName(const NamedDecl &Named) {
  std::string Name;
  llvm::raw_string_ostream Out(Name);
  Named.getNameForDiagnostic(Out, namingPolicy(Named.getASTContext()), /*Qualified=*/true);
  return Name;
}

// The type of `.p whole[first:end]`. Its first template argument is the type of an element.
const ClassTemplateSpecializationDecl *asSlice(QualType Type) {
  auto *Class = dyn_cast_or_null<ClassTemplateSpecializationDecl>(Type->getAsCXXRecordDecl());
  return Class && Class->getQualifiedNameAsString() == "__warplit::_Slice" ? Class : nullptr;
}

// Whether a scalar lies in memory that the printer can read for itself, as it must a device's. A
// bit-field or a constant that is never defined has a value, but no address.
bool isReadInPlace(const Expr &Value, bool Inspecting) {
  const Expr *Bare = Value.IgnoreParens();
  auto *Member = dyn_cast<MemberExpr>(Bare);
  auto *Unary = dyn_cast<UnaryOperator>(Bare);
  bool IsInMemory = isa<ArraySubscriptExpr, CallExpr>(Bare) ||
                    (Member && isa<FieldDecl>(Member->getMemberDecl())) ||
                    (Unary && Unary->getOpcode() == UO_Deref);
  return Value.getObjectKind() == OK_Ordinary &&
         (deviceVariable(Bare) || (Inspecting && IsInMemory));
}

using ffi::Form;

ffi::Shape shape(Form Kind, StringRef Name = "", bool Signed = false) {
  ffi::Shape New{};
  New.form = Kind;
  New.name = utf8(Name);
  New.is_signed = Signed;
  return New;
}

class Facts {
public:
  Facts(Frontend &Owner, SourceLocation Loc)
      : Owner(Owner), S(Owner.sema()), C(S.Context), Loc(Loc) {}

  // The type's place in `Types`.
  size_t index(QualType Type) {
    Type = C.getUnqualifiedArrayType(Type.getNonReferenceType().getCanonicalType());
    auto [Known, New] = Indices.try_emplace(Type, Types.size());
    size_t Index = Known->second;
    if (New) {
      Types.push_back({});
      ffi::Shape Described = describe(Type);
      bool Sized = !Type->isFunctionType() && !Type->isIncompleteType();
      Described.size = Sized ? C.getTypeSizeInChars(Type).getQuantity() : 0;
      Types[Index] = std::move(Described);
    }
    return Index;
  }

  rust::Vec<ffi::Shape> Types;

private:
  ffi::Shape describe(QualType Type) {
    if (!S.isCompleteType(Loc, Type))
      return shape(Form::Opaque);
    if (FunctionDecl *Printer = Type->getAsTagDecl() ? usersPrinter(Type) : nullptr)
      return shape(Form::Custom, symbol(Printer));
    if (const EnumDecl *Enum = Type->getAsEnumDecl())
      return describe(*Enum);
    if (const RecordDecl *Record = Type->getAsRecordDecl())
      return describe(*Record, Type);
    if (Type->isBooleanType())
      return shape(Form::Bool);
    if (Type->isAnyCharacterType())
      return shape(Form::Char, characterPrefix(Type));
    if (Type->isIntegerType())
      return shape(Form::Integer, "", Type->isSignedIntegerType());
    if (Type->isBFloat16Type())
      return shape(Form::BFloat16);
    if (Type->isRealFloatingType() && !Type->isFloat128Type())
      return shape(Form::Float);
    if (Type->isNullPtrType())
      return shape(Form::Null);
    if (Type->isFunctionPointerType() || Type->isMemberFunctionPointerType())
      return shape(Form::Function);
    if (Type->isPointerType()) {
      QualType Target = Type->getPointeeType().getUnqualifiedType();
      ffi::Shape Pointer = shape(isText(Target) ? Form::CString : Form::Pointer);
      Pointer.element = isText(Target) ? index(Target) : 0;
      return Pointer;
    }
    if (auto *Array = C.getAsConstantArrayType(Type))
      return elements(Array->getElementType(), Array->getZExtSize());
    if (auto *Vector = Type->getAs<VectorType>(); Vector && !Type->isExtVectorBoolType())
      return elements(Vector->getElementType(), Vector->getNumElements());
    if (auto *Complex = Type->getAs<ComplexType>())
      return elements(Complex->getElementType(), 2);
    return shape(Form::Opaque);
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

  ffi::Shape elements(QualType Element, uint64_t Count) {
    ffi::Shape Array = shape(isText(Element.getUnqualifiedType()) ? Form::Text : Form::Array);
    Array.element = index(Element);
    Array.count = Count;
    return Array;
  }

  ffi::Shape describe(const EnumDecl &Enum) {
    QualType Integer = Enum.getIntegerType();
    ffi::Shape Result =
        shape(Form::Enum, typeName(Integer, C, false), Integer->isSignedIntegerType());
    for (const EnumConstantDecl *Constant : Enum.enumerators()) {
      std::string Name = qualifiedName(*Constant);
      std::string InEnum = Enum.getIdentifier() && S.getLangOpts().CPlusPlus
                               ? qualifiedName(Enum) + "::" + Constant->getNameAsString()
                               : Name;
      Result.constants.push_back(
          {utf8(Name), utf8(InEnum), llvm::toString(Constant->getInitVal(), 10)});
    }
    return Result;
  }

  ffi::Shape describe(const RecordDecl &Record, QualType Type) {
    auto *Class = dyn_cast<CXXRecordDecl>(&Record);
    std::string Qualified = qualifiedName(Record);
    if (Qualified == "__half" || Qualified == "__nv_bfloat16")
      return shape(Qualified == "__half" ? Form::Float : Form::BFloat16);
    bool OfLibrary =
        StringRef(Qualified).starts_with("std::") ||
        (StringRef(Qualified).starts_with("thrust::") && Record.getName().starts_with("device_"));
    std::string Standard = asSlice(Type) ? "slice" : OfLibrary ? Record.getName().str() : "";
    if (Class && !Class->isLambda())
      for (const std::string &Name : {"__show_" + Standard, std::string("__show_range")})
        if (FunctionDecl *Helper = instantiate(Name, Type))
          return viaHelper(Helper);
    ffi::Shape Plain = shape(Standard == "pair" ? Form::Pair : Form::Struct);
    return addFields(Record, 0, Plain.fields) ? Plain : shape(Form::Opaque);
  }

  // False unless the record is plain: all of its data public, and no doubt which of it is in use.
  bool addFields(const RecordDecl &Record, uint64_t Start, rust::Vec<ffi::Field> &Fields) {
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
        Fields.push_back({utf8(Field->getName()), index(Field->getType()),
                          Field->getType()->isReferenceType(),
                          Start + Layout.getFieldOffset(Field->getFieldIndex()),
                          Field->isBitField() ? Field->getBitWidthValue() : 0});
    }
    return true;
  }

  // A helper's return type lists the types of the parts that it hands back.
  ffi::Shape viaHelper(FunctionDecl *Helper) {
    ffi::Shape Result = shape(Form::Helper, symbol(Helper));
    auto *List = cast<ClassTemplateSpecializationDecl>(
        Helper->getReturnType()->getPointeeType()->getAsCXXRecordDecl());
    for (const TemplateArgument &Part : List->getTemplateArgs()[0].pack_elements())
      Result.parts.push_back(index(Part.getAsType()));
    return Result;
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
    if (!Owner.isDevice())
      Owner.Generator->GetAddrOfGlobal(Function, /*isForDefinition=*/false);
    return Owner.Generator->GetMangledName(Function).str();
  }

  Frontend &Owner;
  Sema &S;
  ASTContext &C;
  SourceLocation Loc;
  llvm::DenseMap<QualType, size_t> Indices;
};

void addSourceOfFunction(Frontend &Owner, const Expr &Value, ffi::Value &Result) {
  auto *Name = dyn_cast<DeclRefExpr>(Value.IgnoreParenImpCasts());
  if (!Name || !isa<FunctionDecl>(Name->getDecl()))
    return;
  const SourceManager &Sources = Owner.Compiler->getSourceManager();
  CharSourceRange Range = Sources.getExpansionRange(Name->getDecl()->getSourceRange());
  Result.source_place = Owner.Report.place(Range.getBegin());
  Result.source_text = utf8(Lexer::getSourceText(Range, Sources, Owner.Compiler->getLangOpts()));
}

} // namespace

void printLastValue(Frontend &Owner, FunctionDecl &Function, bool Inspecting) {
  Sema &S = Owner.sema();
  ASTContext &C = S.Context;
  auto *Body = cast<CompoundStmt>(Function.getBody());
  Expr *Value = Body->body_empty() ? nullptr : dyn_cast<Expr>(Body->body_back());
  if (!Value || Value->getType()->isVoidType())
    return;
  Sema::ContextRAII InFunction(S, &Function);
  auto *Cleanups = dyn_cast<ExprWithCleanups>(Value);
  Value = Cleanups ? Cleanups->getSubExpr() : Value;
  if (Value->getType()->isFunctionType())
    Value = S.DefaultFunctionArrayConversion(Value).get();
  QualType Type = Value->getType();
  bool Named = Value->isGLValue();
  std::string Name = typeName(Type, C, /*Located=*/!Named || Type->isEnumeralType());
  if (const auto *Slice = asSlice(Type))
    Name = typeName(Slice->getTemplateArgs()[0].getAsType(), C, false) + "[]";
  ffi::Value Result{};
  Result.all_digits = Inspecting;
  Result.type_name = utf8(Named && Type->isRecordType() ? Name + " &" : Name);
  if (Type->isVectorType())
    Result.vector_name = utf8(Type.getCanonicalType().getAsString());
  addSourceOfFunction(Owner, *Value, Result);
  auto *Sliced = asSlice(Type) ? dyn_cast<CallExpr>(Value->IgnoreParens()) : nullptr;
  if (const VarDecl *Variable = deviceVariable(Sliced ? Sliced->getArg(0) : Value))
    Result.device_variable = utf8(qualifiedName(*Variable));
  Result.is_read_in_place = !Type->isScalarType() || (Named && isReadInPlace(*Value, Inspecting));
  if (Named && !Result.is_read_in_place)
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
  Facts Described(Owner, Function.getLocation());
  Described.index(Type);
  Result.shapes = std::move(Described.Types);
  Owner.Report.Found.values.push_back(std::move(Result));
}

} // namespace warplit
